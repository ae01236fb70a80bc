"""Resources that some path leaves open."""
