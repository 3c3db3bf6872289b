// Rollback netcode in miniature. Two ships dodge and shoot, and the other player's input arrives 8 frames late.
//
// So that it never waits, the client guesses that input and runs ahead. On every frame it goes back to its last
// confirmed snapshot and plays the 8 frames again with what it now knows. A second world stands for the other
// machine, which has every input on time; the two must agree on the hash of each confirmed frame.
#include <stdio.h>
#include <stdlib.h>
#include <tide/tide.h>
#include <tide/typed.h>

enum { DELAY = 8, FRAMES = 600, LOCAL = 0, REMOTE = 1 };

TIDE_FLAGS(Buttons, left, right, fire);
TIDE_ARRAY(Pads, Buttons, 2);
TIDE_STRUCT(Input, (Pads, pads));
TIDE_STRUCT(Position, (float, x), (float, y));
TIDE_STRUCT(Ship, (int, player), (int, hits));
TIDE_STRUCT(Bullet, (float, dx), (float, dy), (tide_entity, target));
TIDE_TYPELIST(game, Input, Position, Ship, Bullet);

static void check(const tide_world *world, tide_status status) {
    if (status == TIDE_OK) return;
    (void)fprintf(stderr, "%s\n", tide_error(world));
    exit(EXIT_FAILURE);
}

// Whatever decides a frame comes from the world: input from a resource, and chance from its generator.
TIDE_SYSTEM(pilot, (write, Position, position), (read, Ship, ship)) {
    Buttons held = tide_get_resource(world, Input)->pads[ship->player];
    if ((held & Buttons_left) && position->x > -4) position->x -= 6 * (float)dt;
    if ((held & Buttons_right) && position->x < 4) position->x += 6 * (float)dt;
    if (!(held & Buttons_fire)) return;
    bool local = ship->player == LOCAL;
    Bullet bullet = {(float)tide_random(world) * 4 - 2, local ? 12 : -12, tide_find(world, local ? "remote" : "local")};
    tide_component parts[] = {{TIDE_ID(Position), position}, {TIDE_ID(Bullet), &bullet}};
    check(world, tide_spawn_many(world, 1, parts, 2, NULL));
}

TIDE_SYSTEM(fly, (write, Position, position), (read, Bullet, bullet)) {
    position->x += bullet->dx * (float)dt;
    position->y += bullet->dy * (float)dt;
    const Position *aim = tide_get(world, bullet->target, Position);
    if ((position->y - aim->y) * bullet->dy < 0) return;
    if (position->x > aim->x - 1 && position->x < aim->x + 1) tide_edit(world, bullet->target, Ship)->hits++;
    check(world, tide_destroy(world, entity));
}

static tide_world *new_match(void) {
    tide_world *world = tide_world_new(&(tide_world_desc){.types = &game});
    if (!world) exit(EXIT_FAILURE);
    check(world, tide_add_system(world, pilot));
    check(world, tide_add_system(world, fly));
    for (int player = LOCAL; player <= REMOTE; player++) {
        tide_entity ship = tide_spawn(world);
        check(world, tide_set(world, ship, Position, {.y = player == LOCAL ? -5 : 5}));
        check(world, tide_set(world, ship, Ship, {.player = player}));
        check(world, tide_set_name(world, ship, player == LOCAL ? "local" : "remote"));
    }
    return world;
}

// Stands in for a player, who changes buttons a few times a second.
static Buttons pressed(int player, int frame) { return ((uint32_t)(frame / 11 + player * 97) * 2654435761U) >> 29; }

static void advance(tide_world *world, Buttons local, Buttons remote) {
    check(world, tide_set_resource(world, Input, {{local, remote}}));
    check(world, tide_step(world, 1.0 / 60));
}

static uint64_t hash_of(tide_world *world) {
    uint64_t hash = 0;
    check(world, tide_hash(world, &hash));
    return hash;
}

int main(void) {
    tide_world *client = new_match(), *peer = new_match();
    tide_snapshot *confirmed = NULL;
    check(client, tide_snapshot_take(client, &confirmed));

    int frame = 0, wrong_guesses = 0;
    for (; frame < FRAMES; frame++) {
        // The remote input for this frame has just arrived, while the player is already looking DELAY frames later.
        Buttons remote = pressed(REMOTE, frame);
        wrong_guesses += frame > 0 && remote != pressed(REMOTE, frame - 1);
        check(client, tide_restore(client, confirmed));
        advance(client, pressed(LOCAL, frame), remote);
        check(client, tide_snapshot_take(client, &confirmed)); // over the old one, whose memory it uses again

        advance(peer, pressed(LOCAL, frame), remote);
        if (hash_of(client) != hash_of(peer)) break;

        // The guess is that the other player keeps holding the same buttons. A game would draw after this.
        for (int ahead = 1; ahead <= DELAY; ahead++) advance(client, pressed(LOCAL, frame + ahead), remote);
    }

    if (frame < FRAMES)
        (void)fprintf(stderr, "out of step at frame %d\n", frame);
    else
        printf("%d frames in step, despite %d wrong guesses; hits taken: %d and %d; hash %016llx\n", frame,
               wrong_guesses, tide_get(peer, tide_find(peer, "local"), Ship)->hits,
               tide_get(peer, tide_find(peer, "remote"), Ship)->hits, (unsigned long long)hash_of(peer));
    tide_snapshot_free(confirmed);
    tide_world_free(client);
    tide_world_free(peer);
    return frame < FRAMES ? EXIT_FAILURE : EXIT_SUCCESS;
}
