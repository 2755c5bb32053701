"""What dialact keeps on disk: models, their manifests and caches."""
