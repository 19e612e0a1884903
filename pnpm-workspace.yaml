packages:
  - packages/*
  - apps/*
onlyBuiltDependencies:
  - better-sqlite3
ignoredBuiltDependencies:
  - "@google/genai"
  - msgpackr-extract
  - protobufjs
