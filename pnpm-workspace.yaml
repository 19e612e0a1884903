packages:
  - packages/*
  - apps/*
onlyBuiltDependencies:
  - better-sqlite3
ignoredBuiltDependencies:
  - "@google/genai"
  - msgpackr-extract
  - protobufjs
# The plugin runs under tsdown here, so rollup need not be installed.
packageExtensions:
  rollup-plugin-license:
    peerDependenciesMeta:
      rollup:
        optional: true
