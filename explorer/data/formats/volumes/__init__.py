"""Formats whose headers place their voxels in a scanner: NIfTI, NRRD and MetaImage."""
