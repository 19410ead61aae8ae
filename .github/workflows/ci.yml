name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        # The first is the oldest release that Ottla supports.
        node: [20.19.0, 22, 24, 26]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: npm ci
      - run: npm test
      - run: npx vitest run --mode long

  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - run: npm run typecheck
      - run: npm run lint
      - run: npm run lint:clients
      - run: npm run lint:package
      - run: npm run format -- --check
      - run: npx playwright test -c test/console
      - run: npm run examples

  compat:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      # Every Kafka 4.4.0 comes from the image. Without an engine the job fails, and does not turn to the jars.
      OTTLA_KAFKA_LAUNCHER: testcontainers
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          cache: npm
      # Java and the jars are for Kafka's tools and the older releases.
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 17
      - uses: actions/cache@v6
        with:
          path: ~/.cache/ottla
          key: kafka-jars-${{ hashFiles('compat/kafka/jars.ts') }}
      - run: sudo apt-get update && sudo apt-get install --yes kcat
      - run: npm ci
      - run: npm run compat

  clients:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          cache: npm
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 17
      - uses: actions/setup-go@v7
        with:
          go-version-file: compat/clients/go.mod
          cache-dependency-path: compat/clients/go.sum
      - uses: actions/cache@v6
        with:
          path: ~/.cache/ottla
          # The compat job saves more under its own key.
          key: client-jars-${{ hashFiles('compat/kafka/jars.ts') }}
      - run: sudo apt-get update && sudo apt-get install --yes kcat
      - run: npm ci
      - run: npm run matrix
