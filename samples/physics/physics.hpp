// Keeps a Chipmunk body for each Body, and steps them in the fixed phase.
#pragma once

#include "components.hpp"

struct cpSpace;

namespace tumble {

// It must outlive the world, whose end frees the bodies.
class Physics {
  public:
    Physics();
    void install(tide::world_ref world);
    std::vector<tide::entity> owners() const; // of each body that Chipmunk has
    static tide::entity owner(const Body &body);

  private:
    struct Contact {
        tide::entity first, second;
        float impulse;
    };

    void create(tide::entity entity, Body &body);
    void destroy(const Body &body);

    std::unique_ptr<cpSpace, void (*)(cpSpace *)> space;
    std::vector<Contact> contacts;
};

} // namespace tumble
