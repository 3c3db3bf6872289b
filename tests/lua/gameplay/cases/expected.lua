-- Digests after 120 steps of dt = 1/60 with n = 2000, from plain.lua in exact mode.
return {
    ai_state_machine = 0x13b4f77ad031bcb8,
    bouncing = 0xb0e22250d3a494c6,
    cooldowns = 0x096a68a82022879a,
    crop_growth = 0x733a77f1b984ff4e,
    heat_diffusion = 0x3468b5764f6422e4,
    homing_missiles = 0x3710d42bf9b8cd63,
    inventory_decay = 0xeb6c999fce7d9c23,
    particles = 0x8376911e1e19b1f3,
    platformer = 0xb6507cdffbe1ad3d,
    projectiles = 0x38a5c9de233f3f70,
    tweening = 0xea8071f143c96648,
    vehicle_steering = 0x054120865bfdf074,
}
