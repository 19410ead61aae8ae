import { GROUP_KINDS } from '../groups/link.ts';

/** The kinds of events that the seeds are meant to produce. A long run fails if one of them never happened. */
export const KINDS = [
  'kills',
  'power cuts',
  'replicas that lost committed records in a power cut',
  'crashes of the whole cluster',
  'clean stops',
  'splits',
  'lost messages',
  'failed reads',
  'elections',
  'elections of an eligible replica outside the ISR',
  'elections of the last known leader',
  'unclean elections',
  'elections on request',
  'changes of min.insync.replicas',
  'replicas moved away',
  'ISR shrinks',
  'ISR growths',
  'truncations',
  'truncations below the high watermark',
  "replicas begun anew at their leader's start",
  'compactions',
  'acknowledged batches',
  'retries of a stored batch',
  'refusals for too few replicas',
  'committed transactions',
  'aborted transactions',
  'offset commits',
  'records shown to consumers',
  ...GROUP_KINDS,
] as const;

export type Kind = (typeof KINDS)[number];

export class Tally {
  readonly counts = new Map<Kind, number>(KINDS.map((kind) => [kind, 0]));

  add(kind: Kind, count = 1): void {
    this.counts.set(kind, this.counts.get(kind)! + count);
  }

  get missing(): Kind[] {
    return KINDS.filter((kind) => this.counts.get(kind) === 0);
  }
}
