/** Patches that give share groups or Streams groups a bug. The members' checks must catch each of them. */
import { BrokerConfig } from '../../../src/config/broker-config.ts';
import { Draft } from '../../../src/coordinator/group/modern/draft.ts';
import { StreamsGroupDraft } from '../../../src/coordinator/group/streams/draft.ts';
import { AcknowledgeType } from '../../../src/share/acknowledgements.ts';
import { RecordState } from '../../../src/share/in-flight.ts';
import { LogSlice } from '../../../src/share/log-slice.ts';
import { SharePartition } from '../../../src/share/share-partition.ts';
import { StateStore } from '../../../src/share/state-store.ts';
import { type PlantedFault, replace } from '../patch.ts';

/** Makes the broker take one type of acknowledgement for another. */
const mistake = (sent: number, taken: number) => () =>
  replace(SharePartition.prototype, 'acknowledge', (_, acknowledge, memberId, batches) =>
    acknowledge(
      memberId,
      batches.map((batch) => ({
        ...batch,
        acknowledgeTypes: batch.acknowledgeTypes.map((type) => (type === sent ? taken : type)),
      })),
    ),
  );

export const UNSTORED_ACKNOWLEDGEMENTS: PlantedFault = {
  plant: () =>
    replace(StateStore.prototype, 'write', (_, write, batches) =>
      write(
        batches.filter(({ deliveryState }) => deliveryState === RecordState.AVAILABLE),
        { startOffset: 0, deliveryCompleteCount: 0 },
      ),
    ),
  symptom: /although it was finished with/,
};

export const GROUP_FAULTS: Record<string, PlantedFault> = {
  'acknowledgements are not stored': UNSTORED_ACKNOWLEDGEMENTS,
  'delivery counts are not stored': {
    plant: () =>
      replace(StateStore.prototype, 'write', (_, write, batches, inFlight) =>
        write(
          batches.map((batch) => ({ ...batch, deliveryCount: 0 })),
          inFlight,
        ),
      ),
    symptom: /although it was released with that count/,
  },
  'a lock ends early': {
    plant: () => replace(SharePartition.prototype, 'startLock', (_, start) => start({ lockDurationMs: 50 })),
    symptom: /while \S+ holds it/,
  },
  'a released record is dropped': {
    plant: mistake(AcknowledgeType.RELEASE, AcknowledgeType.GAP),
    symptom: /is lost: it was not accepted/,
  },
  'a rejected record gets no dead letter': {
    plant: mistake(AcknowledgeType.REJECT, AcknowledgeType.GAP),
    symptom: /was rejected, and has no dead letter/,
  },
  'a released record gets a dead letter': {
    plant: mistake(AcknowledgeType.RELEASE, AcknowledgeType.REJECT),
    symptom: /has a needless dead letter/,
  },
  'the delivery limit is ignored': {
    plant: () =>
      replace(BrokerConfig.prototype, 'get', (_, get, name) =>
        name === 'group.share.delivery.count.limit' ? 10 : get(name),
      ),
    symptom: /past the limit/,
  },
  'a read_committed share group gets aborted records': {
    plant: () => replace(LogSlice.prototype, 'abortedBatches', () => []),
    symptom: /which was never committed/,
  },
  'a task moves before its member has given it up': {
    plant: () =>
      replace(StreamsGroupDraft.prototype, 'setCurrentAssignment', (_, set, memberId, current) =>
        set(memberId, current && { ...current, pendingRevocation: new Map() }),
      ),
    symptom: /is active on both/,
  },
  'a Streams group keeps its first assignment': {
    plant: () =>
      replace(Draft.prototype, 'maybeUpdateTargetAssignment', (draft, update) =>
        draft instanceof StreamsGroupDraft && draft.group.assignmentEpoch > 1 ? undefined : update(),
      ),
    symptom: /the Streams group does not settle/,
  },
};
