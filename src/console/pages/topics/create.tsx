import type { JSX } from 'preact';
import { call } from '../../api/client.ts';
import { FormDialog, textOf } from '../../ui/dialog.tsx';
import { Field } from '../../ui/form.tsx';

export function CreateTopicDialog({ onClose }: { onClose: () => void }): JSX.Element {
  async function create(form: FormData): Promise<string> {
    const name = textOf(form, 'name').trim();
    await call('POST /api/topics', { body: { name, partitions: Number(textOf(form, 'partitions')) } });
    return `Created the topic ${name}.`;
  }
  return (
    <FormDialog title="Create a topic" submitLabel="Create topic" onSubmit={create} onClose={onClose}>
      <Field label="Name">
        <input name="name" required autocomplete="off" spellcheck={false} />
      </Field>
      <Field label="Partitions">
        <input name="partitions" type="number" min={1} required defaultValue="1" />
      </Field>
    </FormDialog>
  );
}
