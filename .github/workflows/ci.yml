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
        node: [20, 22, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: npm ci
      - run: npm test

  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - run: npm run typecheck
      - run: npm run lint
      - run: npm run lint:clients
      - run: npm run lint:package
      - run: npm run format -- --check
      - run: npm run examples

  compat:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      # Every lone Kafka 4.4.0 comes from the image. Without an engine the job fails, and does not turn to the jars.
      OTTLA_KAFKA_LAUNCHER: testcontainers
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      # Java and the jars are for Kafka's tools, the older releases and the cluster of two.
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: actions/cache@v4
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
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: actions/setup-go@v5
        with:
          go-version-file: compat/clients/go.mod
          cache-dependency-path: compat/clients/go.sum
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ottla
          # The compat job saves more under its own key.
          key: client-jars-${{ hashFiles('compat/kafka/jars.ts') }}
      - run: sudo apt-get update && sudo apt-get install --yes kcat
      - run: npm ci
      - run: npm run matrix
