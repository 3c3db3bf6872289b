// Components are the truth: each step copies them into Chipmunk and back. So a restore or a load needs only the bodies.
#include "physics.hpp"

#include <chipmunk/chipmunk.h>

namespace tumble {
namespace {

cpVect to_chipmunk(glm::vec2 v) { return cpv(v.x, v.y); }
glm::vec2 to_glm(cpVect v) { return {v.x, v.y}; }

// A pointer may be too small for an id, so a body's data points at one.
tide::entity owner_of(const cpBody *body) { return *static_cast<tide::entity *>(cpBodyGetUserData(body)); }

} // namespace

Physics::Physics() : space(cpSpaceNew(), cpSpaceFree) {
    cpSpaceSetGravity(space.get(), cpv(0, -9.8));
    cpSpaceSetCollisionSlop(space.get(), 0.01);
    cpCollisionHandler *handler = cpSpaceAddDefaultCollisionHandler(space.get());
    handler->userData = this;
    handler->postSolveFunc = [](cpArbiter *arbiter, cpSpace *, void *self) noexcept {
        if (!cpArbiterIsFirstContact(arbiter)) return;
        CP_ARBITER_GET_BODIES(arbiter, first, second);
        auto impulse = static_cast<float>(cpvlength(cpArbiterTotalImpulse(arbiter)));
        static_cast<Physics *>(self)->contacts.push_back({owner_of(first), owner_of(second), impulse});
    };
}

void Physics::create(tide::entity entity, Body &body) {
    body.handle = nullptr; // That of a clone is still its original's.
    // Chipmunk would abort on these, so a script's mistake becomes an error here.
    bool sized = body.size.x > 0 && body.size.y > 0 && body.size.x + body.size.y < 1e6F;
    if (!sized || !(body.mass >= 0 && body.mass < 1e9F) || !(body.bounce >= 0))
        throw std::invalid_argument("a Body needs a size above zero, and a mass and a bounce of zero or more");

    bool round = body.shape == Shape::circle;
    double radius = body.size.x / 2;
    double moment =
        round ? cpMomentForCircle(body.mass, 0, radius, cpvzero) : cpMomentForBox(body.mass, body.size.x, body.size.y);
    auto *id = new tide::entity(entity);
    body.handle = cpSpaceAddBody(space.get(), body.mass > 0 ? cpBodyNew(body.mass, moment) : cpBodyNewKinematic());
    cpBodySetUserData(body.handle, id);
    cpShape *shape = round ? cpCircleShapeNew(body.handle, radius, cpvzero)
                           : cpBoxShapeNew(body.handle, body.size.x, body.size.y, 0);
    cpShapeSetElasticity(shape, body.bounce);
    cpShapeSetFriction(shape, 0.4);
    cpSpaceAddShape(space.get(), shape);
}

void Physics::destroy(const Body &body) {
    if (!body.handle) return;
    auto free_shape = [](cpBody *, cpShape *shape, void *from) {
        cpSpaceRemoveShape(static_cast<cpSpace *>(from), shape);
        cpShapeFree(shape);
    };
    cpBodyEachShape(body.handle, free_shape, space.get());
    cpSpaceRemoveBody(space.get(), body.handle);
    delete static_cast<tide::entity *>(cpBodyGetUserData(body.handle));
    cpBodyFree(body.handle);
}

void Physics::install(tide::world_ref world) {
    world.own<Body>([this](tide::entity entity, Body &body) { create(entity, body); },
                    [this](tide::entity, const Body &body) { destroy(body); });

    auto push = [](const Body &body, const Transform &transform, const Velocity *velocity) {
        if (!body.handle) return;
        cpBodySetPosition(body.handle, to_chipmunk(transform.position));
        cpBodySetAngle(body.handle, transform.angle);
        cpBodySetVelocity(body.handle, velocity ? to_chipmunk(velocity->linear) : cpvzero);
        cpBodySetAngularVelocity(body.handle, velocity ? velocity->spin : 0);
    };
    auto step = [this](tide::world_ref of, tide::dt dt) {
        contacts.clear();
        cpSpaceStep(space.get(), dt);
        for (const Contact &contact : contacts) {
            of.send(Collision{contact.second, contact.impulse}, contact.first);
            of.send(Collision{contact.first, contact.impulse}, contact.second);
        }
    };
    auto pull = [](const Body &body, Transform &transform, Velocity &velocity) {
        if (!body.handle) return;
        transform = {to_glm(cpBodyGetPosition(body.handle)), static_cast<float>(cpBodyGetAngle(body.handle))};
        velocity = {to_glm(cpBodyGetVelocity(body.handle)), static_cast<float>(cpBodyGetAngularVelocity(body.handle))};
    };
    world.declare<Collision>();
    world.system("physics_push", push, tide::options().phase(TIDE_FIXED_UPDATE));
    world.system("physics_step", step, tide::options().phase(TIDE_FIXED_UPDATE).after("physics_push"));
    world.system("physics_pull", pull, tide::options().phase(TIDE_FIXED_UPDATE).after("physics_step"));
}

std::vector<tide::entity> Physics::owners() const {
    std::vector<tide::entity> all;
    auto add = [](cpBody *body, void *to) noexcept {
        static_cast<std::vector<tide::entity> *>(to)->push_back(owner_of(body));
    };
    cpSpaceEachBody(space.get(), add, &all);
    return all;
}

tide::entity Physics::owner(const Body &body) { return body.handle ? owner_of(body.handle) : tide::entity(); }

} // namespace tumble
