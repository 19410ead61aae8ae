/** vitest's global set-up, which creates a JVM class archive. With it, Kafka starts on a third less CPU. */
import { existsSync, renameSync } from 'node:fs';
import { started } from '../harness/broker.ts';
import { ARCHIVE_VARIABLE, kafkaFromJars } from './from-jars.ts';
import { kafkaJars } from './jars.ts';
import { QUICK_JVM_FLAGS } from './node-files.ts';

/** A JVM ignores an archive that is missing, or that another JVM has written. */
export async function setup(): Promise<void> {
  const archive = `${kafkaJars()}.jsa`;
  if (!existsSync(archive)) {
    const draft = `${archive}.${process.pid}`;
    const jvmFlags = [...QUICK_JVM_FLAGS, `-XX:ArchiveClassesAtExit=${draft}`];
    const kafka = await started(await kafkaFromJars({ jvmFlags }));
    await kafka.stop().finally(() => kafka.dispose());
    if (existsSync(draft)) renameSync(draft, archive);
  }
  process.env[ARCHIVE_VARIABLE] = archive;
}
