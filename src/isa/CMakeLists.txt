wavetank_layer(isa PUBLIC wavetank_device)
