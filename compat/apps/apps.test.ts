/**
 * Runs whole applications, each on its own broker. `OTTLA_APPS_ON` lists the kinds of broker to use: kafka, strict,
 * dev.
 */
import { beforeAll, describe, test } from 'vitest';
import { fullTest } from '../harness/full.ts';
import { connect } from './connect/application.ts';
import { mirrorMaker } from './mirror-maker/application.ts';
import { nestjs } from './nestjs/application.ts';
import { javaShareConsumers, pythonShareConsumer } from './share/application.ts';
import { streams } from './streams/application.ts';
import { streamsGroup, streamsGroupWithKills } from './streams/streams-group.ts';
import { parseKinds, Stage } from './support/stage.ts';

const APPLICATIONS = [
  javaShareConsumers,
  pythonShareConsumer,
  streams,
  streamsGroup,
  mirrorMaker,
  connect,
  nestjs,
];

beforeAll(() => {
  for (const application of APPLICATIONS) application.install();
});

describe.each(parseKinds(process.env.OTTLA_APPS_ON ?? 'dev'))('on %s', (kind) => {
  for (const application of APPLICATIONS) {
    test.concurrent(application.promise, { timeout: 600_000 }, async ({ onTestFinished }) => {
      const stage = new Stage(kind);
      onTestFinished(() => stage.dispose(), 60_000);
      await application.run(stage);
      await stage.assertNoFindings();
    });
  }

  fullTest(
    streamsGroupWithKills.promise,
    async ({ onTestFinished }) => {
      const stage = new Stage(kind);
      onTestFinished(() => stage.dispose(), 60_000);
      await streamsGroupWithKills.run(stage);
    },
    600_000,
  );
});
