import { configs, groups, partitions, topics } from './admin.ts';
import { rebalance, resume } from './groups.ts';
import { codec, headers, idempotence } from './records.ts';
import { fencing, offsetsInTransaction, transactions } from './transactions.ts';

export const CELLS = {
  gzip: codec('gzip'),
  snappy: codec('snappy'),
  lz4: codec('lz4'),
  zstd: codec('zstd'),
  headers,
  rebalance: rebalance('classic'),
  'KIP-848': rebalance('consumer'),
  'commit and resume': resume,
  idempotence,
  transactions,
  'offsets in a transaction': offsetsInTransaction,
  fencing,
  topics,
  partitions,
  configs,
  groups,
};

export type CellName = keyof typeof CELLS;

export const CELL_NAMES = Object.keys(CELLS) as CellName[];
