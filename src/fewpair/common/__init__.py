"""What every layer needs: errors, settings, atomic files, progress, compiling and several processes."""
