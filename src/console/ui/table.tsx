import './table.css';
import { ArrowDown, ArrowUp, ChevronLeft, ChevronRight } from 'lucide-preact';
import type { ComponentChildren, HTMLAttributes, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { IconButton } from './button.tsx';
import { formatCount } from './format.ts';

export interface Column<Row> {
  readonly header: string;
  /** Is drawn in place of the header's text, as a checkbox for all rows is. */
  readonly heading?: ComponentChildren;
  readonly cell: (row: Row) => ComponentChildren;
  /** A column with this can be sorted by a click on its header. */
  readonly sortBy?: (row: Row) => string | number | null;
  /** A number is aligned to the right. Actions are too, and their header is only for screen readers. */
  readonly kind?: 'number' | 'actions';
  /** Hides the column at half a laptop's width. */
  readonly wideOnly?: boolean;
}

interface Props<Row> {
  /** Names the table for screen readers and tests. */
  label: string;
  columns: readonly (Column<Row> | false)[];
  rows: readonly Row[];
  rowKey: (row: Row) => string | number;
  /** Shown in place of a table without rows. */
  empty: ComponentChildren;
  pageSize?: number;
  rowAttributes?: (row: Row) => HTMLAttributes<HTMLTableRowElement>;
}

const collator = new Intl.Collator('en', { numeric: true });

const compare = (a: string | number | null, b: string | number | null): number =>
  typeof a === 'string' && typeof b === 'string' ? collator.compare(a, b) : Number(a ?? -1) - Number(b ?? -1);

/** Draws one page of the rows at a time, so that a long list costs the browser no more than a short one. */
export function Table<Row>({
  label,
  columns: given,
  rows,
  rowKey,
  empty,
  pageSize = 50,
  rowAttributes,
}: Props<Row>): ComponentChildren {
  const [order, setOrder] = useState<{ header: string; sign: number }>();
  const [wantedPage, setPage] = useState(0);
  if (rows.length === 0) return empty;
  const columns = given.filter((column) => column !== false);
  const sortBy = columns.find(({ header }) => header === order?.header)?.sortBy;
  const sorted = sortBy ? rows.toSorted((a, b) => order!.sign * compare(sortBy(a), sortBy(b))) : rows;
  const page = Math.min(wantedPage, Math.ceil(rows.length / pageSize) - 1);
  const [first, end] = [page * pageSize, Math.min(rows.length, (page + 1) * pageSize)];
  const classOf = ({ kind, wideOnly }: Column<Row>): string => `${kind ?? ''} ${wideOnly ? 'wide-only' : ''}`;

  function heading(column: Column<Row>): JSX.Element {
    const { header, kind } = column;
    const sign = order?.header === header ? order.sign : 0;
    const sort = (): void => (setOrder({ header, sign: -sign || (kind === 'number' ? -1 : 1) }), setPage(0));
    return (
      <th
        key={header}
        class={classOf(column)}
        aria-sort={sign === 0 ? undefined : sign > 0 ? 'ascending' : 'descending'}
      >
        {column.sortBy ? (
          <button type="button" onClick={sort}>
            {header}
            {sign !== 0 && (sign > 0 ? <ArrowUp /> : <ArrowDown />)}
          </button>
        ) : (
          <span class={kind === 'actions' ? 'visually-hidden' : undefined}>{column.heading ?? header}</span>
        )}
      </th>
    );
  }

  return (
    <>
      <div class="table-frame" tabIndex={0} role="group" aria-label={label}>
        <table class="table" aria-label={label}>
          <thead>
            <tr>{columns.map(heading)}</tr>
          </thead>
          <tbody>
            {sorted.slice(first, end).map((row) => (
              <tr key={rowKey(row)} {...rowAttributes?.(row)}>
                {columns.map((column) => (
                  <td key={column.header} class={classOf(column)}>
                    {column.cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length > pageSize && (
        <div class="table-foot">
          <span class="grow">
            {formatCount(first + 1)}–{formatCount(end)} of {formatCount(rows.length)}
          </span>
          <IconButton
            icon={ChevronLeft}
            label="Previous page"
            disabled={page === 0}
            onClick={() => setPage(page - 1)}
          />
          <IconButton
            icon={ChevronRight}
            label="Next page"
            disabled={end === rows.length}
            onClick={() => setPage(page + 1)}
          />
        </div>
      )}
    </>
  );
}
