import { repositories } from './2027-01-04-1910-repositories.js';
import { takeRepositories } from './2027-01-04-1911-take-repositories.js';

export const migrations = [repositories, takeRepositories];
