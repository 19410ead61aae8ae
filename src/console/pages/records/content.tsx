/** One record's key or value: as a JSON tree, as text or as hex. Long content is shown a part at a time. */
import { ChevronLeft, ChevronRight, Download } from 'lucide-preact';
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { Link } from 'wouter-preact';
import type { Bytes, Decoding } from '../../api/types.ts';
import { schemaUrl } from '../../links.ts';
import { IconButton, Segmented } from '../../ui/button.tsx';
import { CopyButton } from '../../ui/code.tsx';
import { saveFile } from '../../ui/download.ts';
import { formatBytes, formatCount, visible } from '../../ui/format.ts';
import { Notice } from '../../ui/states.tsx';
import { type Content, hexDump, isText, toArray } from './bytes.ts';
import { JsonTree } from './json-tree.tsx';
import { rootOf } from './json-text.ts';

const TEXT_PART_LENGTH = 16_384;
const HEX_PART_BYTES = 2048;
const TYPE_NAMES: Partial<Record<Decoding['type'], string>> = {
  avro: 'Avro',
  protobuf: 'Protobuf',
  'json-schema': 'JSON Schema',
};

export type ContentView = 'Tree' | 'Text' | 'Hex';

function Parts({
  kind,
  count,
  partAt,
}: {
  kind: string;
  count: number;
  partAt: (index: number) => string;
}): JSX.Element {
  const [index, setIndex] = useState(0);
  return (
    <>
      <pre class={kind} tabIndex={0}>
        {partAt(index)}
      </pre>
      {count > 1 && (
        <div class="table-foot">
          <span class="grow">
            Part {formatCount(index + 1)} of {formatCount(count)}
          </span>
          <IconButton
            icon={ChevronLeft}
            label="Previous part"
            disabled={index === 0}
            onClick={() => setIndex(index - 1)}
          />
          <IconButton
            icon={ChevronRight}
            label="Next part"
            disabled={index === count - 1}
            onClick={() => setIndex(index + 1)}
          />
        </div>
      )}
    </>
  );
}

function TextView({ text }: { text: string }): JSX.Element {
  // A part must not begin between the two halves of a character.
  const boundary = (index: number): number =>
    index * TEXT_PART_LENGTH + Number(text.codePointAt(index * TEXT_PART_LENGTH - 1)! > 0xffff);
  const partAt = (index: number): string =>
    text
      .slice(boundary(index), boundary(index + 1))
      .replace(/\r\n/g, '\n')
      .replace(/[^\n\t]+/g, visible);
  return <Parts kind="records-text" count={Math.ceil(text.length / TEXT_PART_LENGTH)} partAt={partAt} />;
}

function HexView({ content }: { content: Content }): JSX.Element {
  const bytes = useMemo(() => toArray(content), [content]);
  const partAt = (index: number): string =>
    hexDump(bytes, index * HEX_PART_BYTES, (index + 1) * HEX_PART_BYTES);
  return <Parts kind="records-hex" count={Math.ceil(bytes.length / HEX_PART_BYTES)} partAt={partAt} />;
}

function SchemaLink({
  decoded: { type, schemaId, schemaGuid, message },
}: {
  decoded: Decoding;
}): JSX.Element {
  return (
    <Link href={schemaUrl({ id: schemaId, guid: schemaGuid })}>
      {TYPE_NAMES[type]} {message && visible(message)} schema {schemaId ?? schemaGuid?.slice(0, 8)}
    </Link>
  );
}

interface Props {
  label: 'Key' | 'Value';
  content: Bytes;
  sizeBytes: number | null;
  decoded: Decoding | undefined;
  /** The name under which the stored bytes are saved. It is undefined if the API has cut them short. */
  fileName: string | undefined;
  /** The view that the user chose last, which stays while they move through the records. */
  view: ContentView | undefined;
  onView: (view: ContentView) => void;
}

export function ContentSection({
  label,
  content,
  sizeBytes,
  decoded,
  fileName,
  view: wanted,
  onView,
}: Props): JSX.Element {
  const text = decoded?.json ?? (typeof content === 'string' ? content : undefined);
  const root = useMemo(
    // Text such as `7` or `true` is JSON only by chance.
    () => (text !== undefined && (decoded?.json || /^\s*[[{]/.test(text)) ? rootOf(text) : undefined),
    [text],
  );
  const isBinary = useMemo(() => text === undefined || !isText(text), [text]);
  if (content === null || (content === '' && !decoded))
    return (
      <section class="records-section row">
        <h3>{label}</h3>
        <span class="muted">
          {content === '' ? 'Empty' : label === 'Key' ? 'None' : 'Null, so this is a tombstone'}
        </span>
      </section>
    );
  const views = [root && 'Tree', text !== undefined && 'Text', 'Hex'].filter(
    (each) => !!each,
  ) as ContentView[];
  const view = wanted && views.includes(wanted) ? wanted : isBinary && !root ? 'Hex' : views[0]!;
  const noun = label.toLowerCase();
  return (
    <section class="records-section" aria-label={label}>
      <div class="records-section-head">
        <h3>{label}</h3>
        <span class="muted small grow ellipsis">
          {formatBytes(sizeBytes)} ·{' '}
          {decoded?.json ? <SchemaLink decoded={decoded} /> : root ? 'JSON' : isBinary ? 'binary' : 'text'}
        </span>
        {views.length > 1 && (
          <Segmented
            label={`Show the ${noun} as`}
            options={views.map((each) => [each, each] as const)}
            value={view}
            onChange={onView}
          />
        )}
        {fileName && (
          <>
            <CopyButton
              text={text ?? (content as { base64: string }).base64}
              label={text === undefined ? `Copy the ${noun} as base64` : `Copy the ${noun}`}
            />
            <IconButton
              icon={Download}
              label={`Save the ${noun}'s bytes`}
              onClick={() => saveFile(fileName, new Blob([toArray(content)]))}
            />
          </>
        )}
      </div>
      {decoded?.reason && <Notice tone="warn">{visible(decoded.reason)}</Notice>}
      <div class="records-content">
        {view === 'Tree' && <JsonTree key={text} text={text!} root={root!} />}
        {view === 'Text' && <TextView text={text!} />}
        {view === 'Hex' && <HexView content={content} />}
      </div>
    </section>
  );
}
