/** The fields of the produce form for a key or a value. */
import type { JSX } from 'preact';
import { useApi } from '../../api/queries.ts';
import { Segmented } from '../../ui/button.tsx';
import { CodeBlock } from '../../ui/code.tsx';
import { Field } from '../../ui/form.tsx';
import { visible } from '../../ui/format.ts';
import { toBase64 } from './bytes.ts';
import { isUnchanged, type Mode, type Part } from './draft.ts';
import { indentJson, rootOf } from './json-text.ts';

/** The API takes a body of 64 MiB, and base64 adds a third. */
const MAX_FILE_BYTES = 47 * 1024 * 1024;

const MODES: readonly (readonly [Mode, string])[] = [
  ['text', 'Text'],
  ['schema', 'Schema'],
  ['hex', 'Hex'],
  ['base64', 'Base64'],
  ['file', 'File'],
  ['null', 'Null'],
];

interface Props {
  label: 'Key' | 'Value';
  part: Part;
  subjects: readonly string[];
  onChange: (part: Part) => void;
}

function SchemaFields({ label, part, subjects, onChange }: Props): JSX.Element {
  const { subject, version, message, stored } = part;
  const own = stored?.decoded?.json ? stored.decoded : undefined;
  const input = subject
    ? { subject, version: Number(version) >= 1 ? Math.floor(Number(version)) : undefined }
    : { id: own?.schemaId, guid: own?.schemaGuid };
  const schema = useApi('GET /api/schema', input, { everyMs: false, enabled: !!(subject || own) }).data
    ?.schema;
  return (
    <>
      <div class="fields records-schema">
        <Field label={`${label} subject`}>
          <select
            value={subject ?? ''}
            onChange={(event) =>
              onChange({ ...part, subject: event.currentTarget.value, version: '', message: '' })
            }
          >
            <option value="">
              {own
                ? "The record's own schema"
                : subjects.length > 0
                  ? 'Choose a subject'
                  : 'The registry has no subjects'}
            </option>
            {subjects.map((each) => (
              <option key={each} value={each}>
                {visible(each)}
              </option>
            ))}
          </select>
        </Field>
        {subject && (
          <Field label="Version">
            <input
              type="number"
              min={1}
              placeholder="Latest"
              value={version ?? ''}
              onInput={(event) => onChange({ ...part, version: event.currentTarget.value })}
            />
          </Field>
        )}
        {schema?.type === 'PROTOBUF' && (
          <Field label="Message">
            <input
              placeholder="The first"
              value={message ?? ''}
              onInput={(event) => onChange({ ...part, message: event.currentTarget.value })}
            />
          </Field>
        )}
      </div>
      {schema && (
        <details>
          <summary class="muted small">Show the schema</summary>
          <CodeBlock label="the schema" text={rootOf(schema.text) ? indentJson(schema.text) : schema.text} />
        </details>
      )}
    </>
  );
}

export function PartEditor(props: Props): JSX.Element {
  const { label, part, onChange } = props;
  const { mode, text, file, stored } = part;
  const isKey = label === 'Key';

  async function load(input: HTMLInputElement): Promise<void> {
    const chosen = input.files?.[0];
    if (!chosen) return;
    const isTooLarge = chosen.size > MAX_FILE_BYTES;
    input.setCustomValidity(
      isTooLarge ? 'The console takes files of up to 47 MiB; use ottla produce --file.' : '',
    );
    if (!input.reportValidity()) return;
    const content = { base64: toBase64(new Uint8Array(await chosen.arrayBuffer())) };
    onChange({ ...part, file: { name: chosen.name, content } });
  }

  const placeholders: Partial<Record<Mode, string>> = {
    text: isKey ? 'No key' : '',
    schema: 'JSON that fits the schema',
    hex: 'ff 00 2a',
  };
  return (
    <div class="records-part" role="group" aria-label={`${label} fields`}>
      <div class="row">
        <h3>{label}</h3>
        <span class="muted small grow">
          {stored && (isUnchanged(part) ? 'Unchanged, so the same bytes are sent' : 'Edited')}
        </span>
        <Segmented
          label={`${label} format`}
          options={MODES}
          value={mode}
          onChange={(chosen) => onChange({ ...part, mode: chosen })}
        />
      </div>
      {mode === 'schema' && <SchemaFields {...props} />}
      {mode === 'null' && (
        <p class="muted">
          {isKey
            ? 'The record has no key.'
            : 'The record is a tombstone, which deletes its key from a compacted topic.'}
        </p>
      )}
      {mode === 'file' && (
        <div class="row">
          <input
            type="file"
            aria-label={`${label} file`}
            onChange={(event) => void load(event.currentTarget)}
          />
          {file && <span class="muted">{visible(file.name)}</span>}
        </div>
      )}
      {mode !== 'null' && mode !== 'file' && (
        <textarea
          aria-label={label}
          rows={isKey ? 1 : 7}
          autoFocus={!isKey}
          spellcheck={false}
          placeholder={placeholders[mode] ?? ''}
          value={text}
          onInput={(event) => onChange({ ...part, text: event.currentTarget.value })}
        />
      )}
    </div>
  );
}
