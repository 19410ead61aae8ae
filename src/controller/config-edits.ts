/**
 * Applies the SET, DELETE, APPEND and SUBTRACT operations of AlterConfigs and IncrementalAlterConfigs to a
 * resource's configs. The resulting values are validated in config-resources.ts.
 */
import { type Definition, SettingType } from '../config/definition.ts';
import { quote } from '../host/wording.ts';
import { KafkaError } from '../protocol/errors.ts';
import { findDuplicates } from '../protocol/duplicates.ts';

export const AlterConfigOp = { SET: 0, DELETE: 1, APPEND: 2, SUBTRACT: 3 } as const;

/** The longest string that a metadata record can hold. */
const MAX_VALUE_BYTES = 32_767;

export interface ConfigEdit {
  readonly name: string;
  readonly value: string | null;
  readonly configOperation: number;
}

export function checkEdits(edits: readonly ConfigEdit[]): void {
  const [repeated] = findDuplicates(edits.map(({ name }) => name));
  if (repeated !== undefined)
    throw new KafkaError('INVALID_REQUEST', `The request names ${quote(repeated)} twice; keep one.`);
  for (const { name, value, configOperation } of edits) {
    if (value === null && configOperation !== AlterConfigOp.DELETE)
      throw new KafkaError('INVALID_REQUEST', `${quote(name)} is null; give it a value, or delete it.`);
    if (configOperation < AlterConfigOp.SET || configOperation > AlterConfigOp.SUBTRACT) {
      const detail = `There is no operation ${configOperation}; use 0 to 3: set, delete, append or subtract.`;
      throw new KafkaError('INVALID_REQUEST', detail);
    }
  }
}

/**
 * Returns a list config's value after an APPEND or a SUBTRACT. As in Kafka, a list that was never set starts
 * from its built-in default, not from the value that the broker has configured.
 */
function applyListEdit(
  { name, value, configOperation }: ConfigEdit,
  current: string | undefined,
  definition: Definition | undefined,
): string {
  if (definition?.type !== SettingType.LIST)
    throw new KafkaError(
      'INVALID_CONFIG',
      `${quote(name)} is not a list, so APPEND and SUBTRACT do not apply; set its whole value.`,
    );
  const items = (current ?? definition.defaultText ?? '').split(',').filter((item) => item !== '');
  const given = new Set(value?.split(',').filter((item) => item !== '' || value === ''));
  const edited =
    configOperation === AlterConfigOp.APPEND
      ? [...new Set([...items, ...given])]
      : items.filter((item) => !given.has(item));
  return edited.join(',');
}

/** Returns a copy of `base` with the edits applied. Throws KafkaError if an edit is not possible. */
export function applyEdits(
  base: ReadonlyMap<string, string>,
  edits: readonly ConfigEdit[],
  definitionOf?: (name: string) => Definition | undefined,
): Map<string, string> {
  const settings = new Map(base);
  for (const edit of edits) {
    const { name, value, configOperation } = edit;
    if (configOperation === AlterConfigOp.DELETE || value === null) {
      settings.delete(name);
      continue;
    }
    const text =
      configOperation === AlterConfigOp.SET
        ? value
        : applyListEdit(edit, base.get(name), definitionOf?.(name));
    if (Buffer.byteLength(text) > MAX_VALUE_BYTES)
      throw new KafkaError(
        'INVALID_CONFIG',
        `${quote(name)} would exceed ${MAX_VALUE_BYTES} bytes; shorten it.`,
      );
    settings.set(name, text);
  }
  return settings;
}
