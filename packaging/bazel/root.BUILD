# For //toolchain, and for the attributes tfcompile_tool and kiln_tool.
exports_files([
    "bin/kiln",
    "bin/tfcompile",
])
