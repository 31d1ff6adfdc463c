"""What every layer uses: types, argument checks, limits, the memory budget and safe writing."""
