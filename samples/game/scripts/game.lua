-- Undertow. Edit any of these files while the game runs, and it carries on with the new code.
-- Systems run in the order they are declared, and so in the order of these modules.
require "round"
require "diver"
require "enemies"
require "effects"
require "plankton"
require "hud"
