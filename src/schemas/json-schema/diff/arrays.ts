/** The rules for arrays. As in Confluent's registry, the schema under `contains` is not compared. */
import type { Json } from '../../json/parse.ts';
import type { Comparison } from './comparison.ts';
import {
  compareAdded,
  compareContentModels,
  compareRemoved,
  type ContentModel,
  contentModel,
} from './content.ts';
import { compareBounds } from './scalars.ts';
import type { Shape } from './shape.ts';

interface Items {
  /** The schema of all items, in an array that is not a tuple. */
  readonly all?: Shape;
  readonly tuple: readonly Json[];
  readonly others: ContentModel;
}

function itemsOf(comparison: Comparison, shape: Shape): Items {
  const { json, document } = shape;
  const items = json.get('items');
  const isNewDraft = document.draft >= 2019;
  const tuple = isNewDraft ? json.get('prefixItems') : items;
  const additional = isNewDraft ? items : json.get('additionalItems');
  if (Array.isArray(tuple) || items === undefined || (isNewDraft && typeof items === 'boolean')) {
    return { tuple: Array.isArray(tuple) ? tuple : [], others: contentModel(comparison, shape, additional) };
  }
  return {
    all: comparison.child(shape, items),
    tuple: [],
    // Beside a schema for all items, Confluent's registry heeds `additionalItems` only if it is a schema too.
    others: isNewDraft || additional === false ? 'open' : contentModel(comparison, shape, additional),
  };
}

export function compareArrays(comparison: Comparison): void {
  const { writer, reader } = comparison;
  const [was, is] = [itemsOf(comparison, writer), itemsOf(comparison, reader)];
  if (was.all && is.all) comparison.descend('/items', was.all, is.all);
  else if (is.all) {
    comparison.report(
      'SCHEMA_ADDED',
      '/items',
      (sides) => `${sides.reader} has one schema for all items, and ${sides.writer} does not`,
    );
  }

  const length = Math.max(was.tuple.length, is.tuple.length);
  comparison.spend(length);
  for (let index = 0; index < length; index++) {
    const path = `/${reader.document.draft >= 2019 ? 'prefixItems' : 'items'}/${index}`;
    const written = index < was.tuple.length ? comparison.child(writer, was.tuple[index]!) : undefined;
    const read = index < is.tuple.length ? comparison.child(reader, is.tuple[index]!) : undefined;
    if (written && read) comparison.descend(path, written, read);
    else if (written) compareRemoved(comparison, { noun: 'item', path, shape: written, others: is.others });
    else
      compareAdded(
        comparison,
        { noun: 'item', path, shape: read!, others: was.others },
        'ITEM_ADDED_TO_OPEN_CONTENT_MODEL',
      );
  }

  compareContentModels(comparison, 'items', was.others, is.others);
  compareBounds(comparison, 'maxItems', 'minItems', 'maxContains', 'minContains');
  if (reader.json.get('uniqueItems') === true && writer.json.get('uniqueItems') !== true) {
    comparison.report(
      'UNIQUE_ITEMS_ADDED',
      '/uniqueItems',
      (sides) => `${sides.reader} requires unique items, and ${sides.writer} does not`,
    );
  }
}
