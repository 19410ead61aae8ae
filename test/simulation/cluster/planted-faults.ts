/** Patches that make a correct broker behave like one with a bug. The simulation must catch each of them. */
import { PartitionChangeBuilder } from '../../../src/controller/partition-change-builder.ts';
import { ReplicaFetcher } from '../../../src/replica/replica-fetcher.ts';
import { IsrTracker } from '../../../src/replica/isr-tracker.ts';
import { Partition } from '../../../src/replica/partition.ts';
import { LeaderEpochFileCache } from '../../../src/storage/leader-epoch-file-cache.ts';
import { UNSTORED_ACKNOWLEDGEMENTS } from '../groups/planted-faults.ts';
import { type PlantedFault, replace } from '../patch.ts';

const LOSS = /may lead \S+, but lacks the committed records/;

export const PLANTED_FAULTS: Record<string, PlantedFault> = {
  'a follower truncates to its high watermark': {
    plant() {
      const epochs = new WeakMap<Partition, number>();
      return replace(
        ReplicaFetcher.prototype,
        'follow',
        (_, follow, partition: Partition, ...rest: number[]) => {
          const { log, highWatermark, isBusy } = partition;
          if (epochs.get(partition) !== rest[2] && !isBusy && log.endOffset > highWatermark) {
            while (log.endOffset > highWatermark) partition.truncateOneSegment(highWatermark);
            void log.flush();
          }
          epochs.set(partition, rest[2]!);
          follow(partition, ...rest);
        },
      );
    },
    symptom: LOSS,
  },
  'a leader commits without its followers': {
    plant: () => replace(IsrTracker.prototype, 'reachedOffset', (_, __, leaderEnd: number) => leaderEnd),
    symptom: LOSS,
  },

  'the controller elects a replica from outside the ISR': {
    plant: () =>
      replace(PartitionChangeBuilder.prototype, 'change', (_, change, state, wish) =>
        change(state, { ...wish, isUnclean: true }),
      ),
    symptom: LOSS,
  },
  'a leader does not tell a follower where their logs part': {
    plant: () =>
      replace(LeaderEpochFileCache.prototype, 'endOf', (_, __, epoch: number, endOffset: number) => ({
        epoch,
        endOffset,
      })),
    symptom: /differs from what was committed/,
  },
  'a read_committed consumer is served up to the high watermark': {
    plant: () =>
      replace(Partition.prototype, 'lastStableOffset', ({ highWatermark }: Partition) => highWatermark),
    symptom: /committed reads \S+, which is (open|aborted)/,
  },
  "a share group's acknowledgements are not stored": UNSTORED_ACKNOWLEDGEMENTS,
};
