/**
 * Reads the small text files of a data directory. Each file is printed unchanged, and its format is checked.
 */
import { parseEpochCheckpoint, parseOffsetCheckpoint } from '../../storage/checkpoint.ts';
import {
  LEADER_EPOCHS_FILE,
  PARTITION_METADATA_FILE,
  QUORUM_STATE_FILE,
  TAKEOVER_FILE,
} from '../../storage/names.ts';
import { fault, type Finding, type OpenFile, readAt } from './entries.ts';
import { locateCheckpointDamage } from '../checkpoint-damage.ts';

const MAX_TEXT_BYTES = 16 * 1024 * 1024;
const RESTORE = 'Restore the file from a copy.';

export type TextReader = (open: OpenFile) => Generator<Finding>;

function textReader(findingsIn: (text: string) => Iterable<Finding>): TextReader {
  return function* (open) {
    const bytes = readAt(open, 0, MAX_TEXT_BYTES);
    const binaryAt = bytes.findIndex(
      (byte) => byte > 0x7e || (byte < 0x20 && !'\t\n\r'.includes(String.fromCharCode(byte))),
    );
    // Non-ASCII bytes are allowed in a comment, because `meta.properties` has a comment with a date in the
    // broker's locale.
    const isInComment = binaryAt >= 0 && bytes[bytes.lastIndexOf('\n', binaryAt) + 1] === '#'.charCodeAt(0);
    const readableBytes = binaryAt < 0 || isInComment ? bytes.length : binaryAt;
    const text = bytes.toString('latin1', 0, readableBytes);
    if (readableBytes === open.sizeBytes) return yield* findingsIn(text);
    yield { type: 'text', text };
    yield fault(readableBytes, 'the file should hold only text, but has other data from here on', RESTORE);
  };
}

function checkpointReader(parse: typeof parseEpochCheckpoint | typeof parseOffsetCheckpoint): TextReader {
  return textReader(function* (text) {
    const rows = parse(text);
    yield { type: 'text', text, rows };
    if (rows) return;
    const { position, problem } = locateCheckpointDamage(text, parse);
    yield fault(position, problem, RESTORE);
  });
}

function formatCheckingReader(expected: string, isValid: (text: string) => boolean): TextReader {
  return textReader(function* (text) {
    yield { type: 'text', text };
    if (!isValid(text)) yield fault(0, `the file should hold ${expected}`, RESTORE);
  });
}

function isJsonOrEmpty(text: string): boolean {
  try {
    return text === '' || typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
}

export function textReaderFor(name: string): TextReader | undefined {
  if (/^(recovery-point|replication|log-start|cleaner)-offset-checkpoint$/.test(name))
    return checkpointReader(parseOffsetCheckpoint);
  switch (name) {
    case LEADER_EPOCHS_FILE:
      return checkpointReader(parseEpochCheckpoint);
    case PARTITION_METADATA_FILE:
      return formatCheckingReader('a version and a topic id', (text) =>
        /^version: 0\s+topic_id: [\w-]{22}\s*$/.test(text),
      );
    case 'meta.properties':
      return formatCheckingReader('a node.id or a broker.id', (text) =>
        /^\s*(node|broker)\.id\s*=\s*-?\d+\s*$/m.test(text),
      );
    case QUORUM_STATE_FILE:
    case TAKEOVER_FILE:
    case '.kafka_cleanshutdown':
      return formatCheckingReader('JSON', isJsonOrEmpty);
    case '.lock':
      return textReader((text) => [{ type: 'text', text }]);
    default:
      return undefined;
  }
}
