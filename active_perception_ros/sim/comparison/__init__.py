"""Methods of choosing views, run side by side under one protocol."""
