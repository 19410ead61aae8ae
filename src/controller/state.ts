import type { Decision, StateMachine } from '../coordinator/state-machine.ts';
import type { MetadataImage } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';

export type ControllerDecision<Reply> = Decision<MetadataRecord, Reply>;

/** The controller's own image, which runs ahead of the brokers' by what is not committed yet. */
export class ControllerState implements StateMachine<MetadataRecord> {
  readonly image: MetadataImage;

  constructor(image: MetadataImage) {
    this.image = image;
  }

  apply(record: MetadataRecord): void {
    this.image.apply(record);
  }
}
