/** Registers a new subject or a new version, and checks its compatibility on request and before it registers. */
import { useMutation } from '@tanstack/preact-query';
import { ListChecks } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { useLocation } from 'wouter-preact';
import { call } from '../../api/client.ts';
import { refresh } from '../../api/queries.ts';
import { subjectUrl } from '../../links.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { Field } from '../../ui/form.tsx';
import { Notice } from '../../ui/states.tsx';
import { layOut } from './layout.ts';
import { ReferencesField } from './references-field.tsx';
import { checkCompatibility, type StoredSchema, TYPE_NAMES, type Verdict } from './registry.ts';

function VerdictNotice({ verdict: { problems, version } }: { verdict: Verdict }): JSX.Element {
  if (problems.length === 0)
    return <Notice tone="ok">The schema is valid, and the subject's level allows it.</Notice>;
  if (version === undefined) return <Notice tone="danger">{problems[0]!.description}</Notice>;
  return (
    <Notice tone="danger">
      <strong>The schema is not compatible with version {version}.</strong>
      <ul class="schemas-problems">
        {problems.map(({ rule, description }, index) => (
          <li key={index}>
            {description} <code class="muted">{rule}</code>
          </li>
        ))}
      </ul>
    </Notice>
  );
}

interface Props {
  /** A new version begins as a copy of `base`. Without these two, the dialog asks for a subject. */
  subject?: string;
  base?: StoredSchema;
  onClose: () => void;
}

export function RegisterDialog({ subject: given, base, onClose }: Props): JSX.Element {
  const [, navigate] = useLocation();
  const [name, setName] = useState('');
  const [schema, setSchema] = useState<StoredSchema>(() =>
    base ? { ...base, text: layOut(base) } : { type: 'AVRO', text: '', references: [] },
  );
  const subject = given ?? name.trim();
  const check = useMutation({ mutationFn: () => checkCompatibility(subject, schema) });
  const edit = (part: Partial<StoredSchema>): void => (setSchema({ ...schema, ...part }), check.reset());
  const verdict = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (check.data ?? check.error) verdict.current!.scrollIntoView({ block: 'nearest' });
  }, [check.data, check.error]);

  async function register(): Promise<string | undefined> {
    const checked = await check.mutateAsync().catch(() => undefined);
    if (!checked || checked.problems.length > 0) return undefined;
    check.reset();
    const before = await call('GET /api/subjects/describe', { subject });
    const { type, text, references } = schema;
    const stored = (await call('POST /api/schemas', { body: { subject, type, schema: text, references } }))!;
    await refresh();
    navigate(subjectUrl(stored.subject!, stored.version));
    return before.subject?.versions.some(({ version }) => version === stored.version)
      ? `The subject ${subject} already has this schema, as version ${stored.version}.`
      : `Registered version ${stored.version} of ${subject}.`;
  }

  return (
    <FormDialog
      wide
      title={given === undefined ? 'Register a schema' : `New version of ${given}`}
      submitLabel="Register"
      onSubmit={register}
      onClose={onClose}
      otherAction={
        <Button
          icon={ListChecks}
          aria-busy={check.isPending}
          onClick={(event) => event.currentTarget.form!.reportValidity() && check.mutate()}
        >
          Check compatibility
        </Button>
      }
    >
      {given === undefined && (
        <div class="fields">
          <Field label="Subject" hint="By default, clients use TOPIC-value and TOPIC-key.">
            <input
              required
              pattern=".*\S.*"
              autocomplete="off"
              spellcheck={false}
              value={name}
              onInput={(event) => (setName(event.currentTarget.value), check.reset())}
            />
          </Field>
          <TypeField type={schema.type} onChange={(type) => edit({ type })} />
        </div>
      )}
      <Field label="Schema">
        <textarea
          required
          rows={14}
          spellcheck={false}
          value={schema.text}
          onInput={(event) => edit({ text: event.currentTarget.value })}
        />
      </Field>
      <ReferencesField value={schema.references} onChange={(references) => edit({ references })} />
      <div ref={verdict} hidden={!check.data && !check.error}>
        {check.data && <VerdictNotice verdict={check.data} />}
        {check.error && <Notice tone="danger">{check.error.message}</Notice>}
      </div>
    </FormDialog>
  );
}

function TypeField({
  type,
  onChange,
}: {
  type: StoredSchema['type'];
  onChange: (type: StoredSchema['type']) => void;
}): JSX.Element {
  return (
    <Field label="Type">
      <select value={type} onChange={(event) => onChange(event.currentTarget.value as StoredSchema['type'])}>
        {Object.entries(TYPE_NAMES).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
    </Field>
  );
}
