import { join } from 'node:path';
import type { Uuid } from '../../protocol/uuid.ts';
import { PARTITION_METADATA_FILE } from '../../storage/names.ts';
import { readTopicId } from '../../storage/partition-files.ts';
import type { VerifyTools } from './context.ts';
import type { PartitionDirectory } from './data-directory.ts';
import { readSmallFile } from './files.ts';
import { BECOMES_STRAY, RESTORE_FILE } from './wording.ts';

/**
 * Checks a partition's `partition.metadata` file. `expected` is the topic id in the metadata. If it is given,
 * the file must exist and must hold that id.
 */
export function checkTopicId(tools: VerifyTools, log: PartitionDirectory, expected: Uuid | undefined): void {
  const { disk, report } = tools;
  const path = join(log.path, PARTITION_METADATA_FILE);
  const fix = expected
    ? `If the records belong to this topic, write the two lines "version: 0" and "topic_id: ${expected}" into the file.`
    : RESTORE_FILE;
  if (!log.otherFiles.includes(PARTITION_METADATA_FILE)) {
    if (expected)
      report.fault(path, undefined, 'the file is missing, so Kafka would treat the partition as stray', fix);
    return;
  }
  const text = readSmallFile(tools, path)?.toString('latin1');
  if (text === undefined) return;
  const topicId = report.tryRead(path, () => readTopicId(disk, log.path));
  if (topicId === undefined) {
    report.fault(path, 0, 'the file does not hold a version and a topic id', fix);
  } else if (expected && topicId !== expected) {
    const problem = `the file's topic id is ${topicId}, but the metadata has ${expected}`;
    report.fault(path, text.indexOf(topicId), problem, `${BECOMES_STRAY} ${fix}`);
  }
}
