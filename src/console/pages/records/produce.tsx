/** The dialog that produces one record, from nothing or from a stored record. */
import { Plus, X } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { type Output, request } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import type { ShownRecord, TopicDetails } from '../../api/types.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { Field } from '../../ui/form.tsx';
import { plural } from '../../ui/format.ts';
import {
  BLANK,
  type HeaderDraft,
  isUnchanged,
  type Mode,
  type Part,
  produceBody,
  storedHeaders,
  storedPart,
} from './draft.ts';
import { PartEditor } from './part-editor.tsx';

const MAX_EDITED_HEADERS = 100;

function HeaderRows({
  headers,
  onChange,
}: {
  headers: HeaderDraft[];
  onChange: (headers: HeaderDraft[]) => void;
}): JSX.Element {
  function row(header: HeaderDraft, index: number): JSX.Element {
    const { name, value } = header;
    const label = `Header ${index + 1}`;
    const change = (changes: Partial<Part>): void =>
      onChange(headers.with(index, { name, value: { ...value, ...changes } }));
    const hasText = value.mode !== 'null' && value.mode !== 'file';
    return (
      <div key={index} class="records-header">
        <input
          aria-label={`${label} name`}
          placeholder="Name"
          spellcheck={false}
          value={name}
          onInput={(event) => onChange(headers.with(index, { value, name: event.currentTarget.value }))}
        />
        <input
          aria-label={`${label} value`}
          placeholder={hasText ? 'Value' : ''}
          spellcheck={false}
          disabled={!hasText}
          value={hasText ? value.text : ''}
          onInput={(event) => change({ text: event.currentTarget.value })}
        />
        <select
          aria-label={`${label} format`}
          value={value.mode}
          onChange={(event) => change({ mode: event.currentTarget.value as Mode })}
        >
          <option value="text">Text</option>
          <option value="hex">Hex</option>
          <option value="base64">Base64</option>
          <option value="null">Null</option>
          {value.file && <option value="file">As stored</option>}
        </select>
        <IconButton
          icon={X}
          label={`Remove header ${index + 1}`}
          onClick={() => onChange(headers.toSpliced(index, 1))}
        />
      </div>
    );
  }
  return (
    <div class="records-part">
      <div class="row">
        <h3 class="grow">Headers</h3>
        {headers.length < MAX_EDITED_HEADERS && (
          <Button size="small" icon={Plus} onClick={() => onChange([...headers, { name: '', value: BLANK }])}>
            Add header
          </Button>
        )}
      </div>
      {headers.slice(0, MAX_EDITED_HEADERS).map(row)}
      {headers.length > MAX_EDITED_HEADERS && (
        <p class="muted">
          The record also keeps its {plural(headers.length - MAX_EDITED_HEADERS, 'further header')}.
        </p>
      )}
    </div>
  );
}

interface Props {
  topic: TopicDetails;
  /** It must not be cut short. */
  original?: ShownRecord;
  onClose: () => void;
}

export function ProduceDialog({ topic: { topic, partitions }, original, onClose }: Props): JSX.Element {
  const subjects = useApi('GET /api/subjects', {}, { everyMs: false }).data?.subjects ?? [];
  const [parts, setParts] = useState<{ key?: Part; value?: Part }>(() =>
    original
      ? {
          key: storedPart(original.key, original.decodedKey),
          value: storedPart(original.value, original.decodedValue),
        }
      : {},
  );
  const [headers, setHeaders] = useState(() => (original ? storedHeaders(original) : []));
  const [chosenPartition, setPartition] = useState<string>();
  // Serializers use the subject that is named after the topic, and the topic's consumers then expect its schema.
  const partOf = (field: 'key' | 'value'): Part =>
    parts[field] ??
    (subjects.includes(`${topic}-${field}`)
      ? { mode: 'schema', text: '', subject: `${topic}-${field}` }
      : BLANK);
  const [key, value] = [partOf('key'), partOf('value')];
  // The same key goes to the same partition, even if the application has a partitioner of its own.
  const partition = chosenPartition ?? (original && isUnchanged(key) ? String(original.partition) : '');

  async function produce(): Promise<string> {
    const isKeyless = !original && key.mode === 'schema' && key.text.trim() === '';
    const body = produceBody({
      key: isKeyless ? BLANK : key,
      value,
      headers,
      partition: partition === '' ? undefined : Number(partition),
    });
    const response = await request('POST', `/api/topics/${encodeURIComponent(topic)}/records`, body);
    const [place] = ((await response.json()) as Output<'POST /api/topics/{topic}/records'>).records;
    return `Produced to partition ${place!.partition} at offset ${place!.offset}.`;
  }

  return (
    <FormDialog
      wide
      title={original ? `Send to ${topic} again` : `Produce to ${topic}`}
      submitLabel="Produce record"
      onSubmit={produce}
      onClose={onClose}
    >
      <PartEditor
        label="Key"
        part={key}
        subjects={subjects}
        onChange={(part) => setParts((all) => ({ ...all, key: part }))}
      />
      <PartEditor
        label="Value"
        part={value}
        subjects={subjects}
        onChange={(part) => setParts((all) => ({ ...all, value: part }))}
      />
      <HeaderRows headers={headers} onChange={setHeaders} />
      {partitions.length > 1 && (
        <Field label="To partition">
          <select value={partition} onChange={(event) => setPartition(event.currentTarget.value)}>
            <option value="">Chosen by the key</option>
            {partitions.map((each) => (
              <option key={each.partition} value={each.partition}>
                Partition {each.partition}
              </option>
            ))}
          </select>
        </Field>
      )}
    </FormDialog>
  );
}
