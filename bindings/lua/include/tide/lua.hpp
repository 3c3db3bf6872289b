// tide/tide.hpp and tide/lua.h, with an owner for a tide_lua. This is in the tide::lua library.
#ifndef TIDE_LUA_HPP
#define TIDE_LUA_HPP

#include <tide/lua.h>
#include <tide/tide.hpp>

namespace tide {

// Owns a tide_lua, for the calls of tide/lua.h. It may outlive its world.
class lua {
  public:
    explicit lua(world_ref of, const tide_lua_desc &desc = {}) : owned(tide_lua_new(of, &desc)) {
        if (!owned) of.check(TIDE_INVALID);
    }
    operator tide_lua *() const { return owned.get(); }

  private:
    detail::owner<tide_lua, tide_lua_free> owned;
};

} // namespace tide

#endif
