import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useLocation } from 'wouter-preact';
import type { SubjectDetails, SubjectVersion } from '../../api/types.ts';
import { subjectUrl } from '../../links.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { Checkbox } from '../../ui/form.tsx';
import { deleteVersions } from './registry.ts';

interface Props {
  details: SubjectDetails;
  /** Without a version, the whole subject is deleted. */
  version: SubjectVersion | undefined;
  onClose: () => void;
}

/** As in Confluent's registry, what is live is soft-deleted first, and can then be deleted permanently. */
export function DeleteDialog({
  details: { subject, isDeleted, versions },
  version,
  onClose,
}: Props): JSX.Element {
  const [, navigate] = useLocation();
  const isLive = !(version?.isDeleted ?? isDeleted);
  // If another user soft-deletes it meanwhile, the dialog must not turn into a permanent delete by itself.
  const [isPermanent, setPermanent] = useState(!isLive);
  const what = version ? `version ${version.version} of ${subject}` : `the subject ${subject}`;
  async function remove(): Promise<string> {
    if (isLive) await deleteVersions(subject, version?.version, false);
    if (isPermanent) await deleteVersions(subject, version?.version, true);
    navigate(version && versions.length > 1 ? subjectUrl(subject) : '/schemas');
    return `${isPermanent ? 'Permanently deleted' : 'Soft-deleted'} ${what}.`;
  }
  return (
    <FormDialog
      destructive
      title={`Delete ${what}?`}
      submitLabel={isPermanent ? 'Delete permanently' : 'Soft-delete'}
      onSubmit={remove}
      onClose={onClose}
    >
      <p>
        {isPermanent
          ? 'A permanent delete cannot be undone. Records that name a deleted id can no longer be decoded, unless another subject has the same schema.'
          : 'After a soft delete, producers and compatibility checks no longer see it. Existing records still decode by their schema id.'}
      </p>
      {isLive && <Checkbox label="Delete permanently" checked={isPermanent} onChange={setPermanent} />}
    </FormDialog>
  );
}
