/** What the two requests that alter settings make of a resource's. Nothing here checks a value. */
import { type Definition, SettingType } from '../config/definition.ts';
import { quote } from '../host/wording.ts';
import { KafkaError } from '../protocol/errors.ts';
import { repeatedIn } from '../protocol/repeated.ts';

export const Operation = { SET: 0, DELETE: 1, APPEND: 2, SUBTRACT: 3 } as const;

/** What a string of the metadata log can hold. */
const MAX_VALUE_BYTES = 32_767;

export interface Edit {
  readonly name: string;
  readonly value: string | null;
  readonly configOperation: number;
}

export function checkEdits(edits: readonly Edit[]): void {
  const [repeated] = repeatedIn(edits.map(({ name }) => name));
  if (repeated !== undefined)
    throw new KafkaError('INVALID_REQUEST', `The request names ${quote(repeated)} twice; keep one.`);
  for (const { name, value, configOperation } of edits) {
    if (value === null && configOperation !== Operation.DELETE)
      throw new KafkaError('INVALID_REQUEST', `${quote(name)} is null; give it a value, or delete it.`);
    if (configOperation < Operation.SET || configOperation > Operation.SUBTRACT) {
      const detail = `There is no operation ${configOperation}; use 0 to 3: set, delete, append or subtract.`;
      throw new KafkaError('INVALID_REQUEST', detail);
    }
  }
}

/** As in Kafka, a list that was never set starts from Kafka's default, and not from the broker's setting. */
function editedList(
  { name, value, configOperation }: Edit,
  current: string | undefined,
  definition: Definition | undefined,
): string {
  if (definition?.type !== SettingType.LIST)
    throw new KafkaError(
      'INVALID_CONFIG',
      `${quote(name)} has no items to add or take away; set its whole value.`,
    );
  const items = (current ?? definition.defaultText ?? '').split(',').filter((item) => item !== '');
  const given = new Set(value?.split(',').filter((item) => item !== '' || value === ''));
  const edited =
    configOperation === Operation.APPEND
      ? [...new Set([...items, ...given])]
      : items.filter((item) => !given.has(item));
  return edited.join(',');
}

/** Throws KafkaError. */
export function applyEdits(
  base: ReadonlyMap<string, string>,
  edits: readonly Edit[],
  definitionOf?: (name: string) => Definition | undefined,
): Map<string, string> {
  const settings = new Map(base);
  for (const edit of edits) {
    const { name, value, configOperation } = edit;
    if (configOperation === Operation.DELETE || value === null) {
      settings.delete(name);
      continue;
    }
    const text =
      configOperation === Operation.SET ? value : editedList(edit, base.get(name), definitionOf?.(name));
    if (Buffer.byteLength(text) > MAX_VALUE_BYTES)
      throw new KafkaError(
        'INVALID_CONFIG',
        `${quote(name)} would exceed ${MAX_VALUE_BYTES} bytes; shorten it.`,
      );
    settings.set(name, text);
  }
  return settings;
}
