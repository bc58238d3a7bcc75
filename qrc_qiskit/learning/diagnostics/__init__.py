"""What a reservoir remembers and computes, and what more shots would buy."""
