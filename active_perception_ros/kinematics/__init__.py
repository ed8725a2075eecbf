"""What a URDF says: where links are, how large they are, and how a head aims."""
