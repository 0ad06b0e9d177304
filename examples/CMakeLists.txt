wavetank_hip_program(ripple_tank SOURCES ripple_tank.hip OPTIONS -g -ffp-contract=off)
