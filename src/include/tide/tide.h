// All of Tide's core. Scripting is in tide/lua.h, and the inspector in tide/inspector.h.
#ifndef TIDE_TIDE_H
#define TIDE_TIDE_H

#include <tide/any.h>
#include <tide/base.h>
#include <tide/commands.h>
#include <tide/entity.h>
#include <tide/event.h>
#include <tide/function.h>
#include <tide/lookup.h>
#include <tide/math.h>
#include <tide/phase.h>
#include <tide/query.h>
#include <tide/relation.h>
#include <tide/save.h>
#include <tide/scene.h>
#include <tide/search.h>
#include <tide/system.h>
#include <tide/timer.h>
#include <tide/transaction.h>
#include <tide/type.h>
#include <tide/typed.h>
#include <tide/value.h>
#include <tide/vector.h>
#include <tide/world.h>

#endif
