"""What all other packages share: errors, events, the engine and player interfaces, configs and run directories."""
