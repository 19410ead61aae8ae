import fs from 'node:fs';
import { API_TYPES_FILE, apiTypes } from './api-types.ts';

fs.writeFileSync(API_TYPES_FILE, await apiTypes());
