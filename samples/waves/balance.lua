-- The numbers of the game. Saving this file reloads game.lua, which requires it.
return {
    waves = 5,
    seconds_between_waves = 2,
    arena_radius = 20,

    tower_health = 20,
    range = 15,
    reload_seconds = 0.25,
    shot_speed = 30,
    shot_damage = 2,

    enemies = {
        runner = { health = 2, speed = 4, damage = 1, points = 10 },
        brute = { health = 8, speed = 2, damage = 4, points = 50 },
    },
}
