import { quote } from '../host/wording.ts';
import { ValueError } from './format.ts';
import { SCHEMA_LIMITS, SURCHARGES } from './limits.ts';

const SHOWN_STEPS = 12;

/** Where the encoder or the decoder is in one value, and how much of the limits it has used. */
export class Walk {
  /** Field names, map keys and array indexes. An error leaves the path as it was, which is how the error gets its place. */
  readonly #path: (string | number)[] = [];
  #valueCount = 0;

  enter(step: string | number): void {
    if (this.#path.push(step) > SCHEMA_LIMITS.depth) {
      throw new ValueError(`the value nests deeper than ${SCHEMA_LIMITS.depth} levels`);
    }
  }

  leave(): void {
    this.#path.pop();
  }

  count(valueCount: number): void {
    this.#valueCount += valueCount;
    if (this.#valueCount > SCHEMA_LIMITS.decodedValues) {
      throw new ValueError(
        `the value is too large: its fields, items and entries count as more than ${SCHEMA_LIMITS.decodedValues}`,
      );
    }
  }

  /** Text that comes from the schema takes no room in the payload, so every 64 characters of it count as a value. */
  countText(text: string): string {
    this.count(text.length >> 6);
    return text;
  }

  /** Converting a decimal costs more for each digit than copying text does. */
  countConverted(text: string): string {
    this.count(SURCHARGES.conversion + (text.length >> 5) * SURCHARGES.conversion);
    return text;
  }

  /** Every 32 bytes of a payload count as a value, so one that is far too long is refused unread. */
  countPayload({ length }: Uint8Array): void {
    this.count(Math.floor(length / 32));
  }

  /** Runs `action`, and puts the field's path before the message of a ValueError. All runs share the limit. */
  run<T>(action: () => T): T {
    this.#path.length = 0;
    try {
      return action();
    } catch (error) {
      if (!(error instanceof ValueError) || this.#path.length === 0) throw error;
      const steps = this.#path.slice(0, SHOWN_STEPS).map((step) => {
        if (typeof step === 'number') return `[${step}]`;
        return /^[\p{L}_][\p{L}\d_]{0,99}$/u.test(step) ? `.${step}` : `[${quote(step)}]`;
      });
      const path = steps.join('').replace(/^\./, '') + (this.#path.length > SHOWN_STEPS ? '...' : '');
      throw new ValueError(`${path}: ${error.message}`);
    }
  }
}
