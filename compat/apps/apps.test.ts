/**
 * Runs whole applications, each on its own broker. `OTTLA_APPS_ON` lists the kinds of broker to use: kafka, strict,
 * dev.
 */
import { beforeAll, describe, test } from 'vitest';
import { fullTest, IS_FULL_RUN, onlyInFullRun } from '../harness/full.ts';
import { connect } from './connect/application.ts';
import { mirrorMaker } from './mirror-maker/application.ts';
import { nestjs } from './nestjs/application.ts';
import { javaShareConsumers, pythonShareConsumer } from './share/application.ts';
import { streams } from './streams/application.ts';
import { streamsGroup, streamsGroupWithKills } from './streams/streams-group.ts';
import { parseKinds, Stage } from './support/stage.ts';

const APPLICATIONS = [javaShareConsumers, pythonShareConsumer, streams, streamsGroup, nestjs];
/** These start Kafka Connect's workers, which take most of a minute on two cores. */
const LONG_APPLICATIONS = [mirrorMaker, connect];

beforeAll(() => {
  for (const application of [...APPLICATIONS, ...(IS_FULL_RUN ? LONG_APPLICATIONS : [])])
    application.install();
});

describe.each(parseKinds(process.env.OTTLA_APPS_ON ?? 'dev'))('on %s', (kind) => {
  for (const application of [...APPLICATIONS, ...LONG_APPLICATIONS]) {
    test.concurrent(application.promise, { timeout: 600_000 }, async ({ onTestFinished, skip }) => {
      if (LONG_APPLICATIONS.includes(application)) onlyInFullRun({ skip });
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
