import { Plus, X } from 'lucide-preact';
import type { JSX } from 'preact';
import { useApi } from '../../api/queries.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import type { StoredSchema } from './registry.ts';

type References = StoredSchema['references'];

/** The registry reads this version as the subject's latest. */
const LATEST = -1;

export function ReferencesField({
  value,
  onChange,
}: {
  value: References;
  onChange: (value: References) => void;
}): JSX.Element {
  const { data } = useApi('GET /api/subjects', {}, { enabled: value.length > 0 });
  const change = (index: number, part: Partial<References[number]>): void =>
    onChange(value.with(index, { ...value[index]!, ...part }));
  return (
    <div class="schemas-references" role="group" aria-label="References">
      {value.length > 0 && (
        <div class="schemas-reference" aria-hidden>
          <span>Referenced type or file</span>
          <span>Subject that defines it</span>
          <span>Version</span>
        </div>
      )}
      {value.map(({ name, subject, version }, index) => (
        <div key={index} class="schemas-reference">
          <input
            aria-label="Referenced type or file"
            placeholder="com.example.Money or money.proto"
            required
            spellcheck={false}
            value={name}
            onInput={(event) => change(index, { name: event.currentTarget.value })}
          />
          <input
            aria-label="Subject that defines it"

            list="schemas-subjects"
            required
            spellcheck={false}
            value={subject}
            onInput={(event) => change(index, { subject: event.currentTarget.value })}
          />
          <input
            aria-label="Version"
            placeholder="Latest"
            type="number"
            min={1}
            value={version === LATEST ? '' : version}
            onInput={(event) => change(index, { version: Number(event.currentTarget.value) || LATEST })}
          />
          <IconButton
            icon={X}
            label="Remove the reference"
            onClick={() => onChange(value.toSpliced(index, 1))}
          />
        </div>
      ))}
      <datalist id="schemas-subjects">
        {data?.subjects.map((subject) => (
          <option key={subject} value={subject} />
        ))}
      </datalist>
      <Button
        size="small"
        icon={Plus}
        onClick={() => onChange([...value, { name: '', subject: '', version: LATEST }])}
      >
        Add reference
      </Button>
    </div>
  );
}
