import type { Decision, StateMachine } from '../coordinator/state-machine.ts';
import { MetadataImage } from '../metadata/image.ts';
import { METADATA_VERSION, type MetadataRecord, metadataRecord } from '../metadata/records.ts';

export type ControllerDecision<Reply> = Decision<MetadataRecord, Reply>;

/** The controller's own image, which runs ahead of the brokers' by what is not committed yet. */
export class ControllerState implements StateMachine<MetadataRecord> {
  readonly image = new MetadataImage();

  apply(record: MetadataRecord): void {
    this.image.apply(record);
  }

  /** What a controller writes before all else: the end of a cut-off transaction, and a new cluster's level. */
  activate(): ControllerDecision<void> {
    const records = [];
    if (this.image.isInTransaction) records.push(metadataRecord('AbortTransactionRecord', {}));
    if (!this.image.features.has('metadata.version')) {
      records.push(
        metadataRecord('FeatureLevelRecord', { name: 'metadata.version', featureLevel: METADATA_VERSION }),
      );
    }
    return { records, reply: undefined };
  }
}
