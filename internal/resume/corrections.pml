/*
 * A model of replay and undo, for the spin model checker. `make proof` checks it.
 *
 * One step loads a good record and rejects another. Each attempt loads, replays the reject or undoes,
 * and may freeze or die at any point. The names are those of erasure.go, undo.go and runner/replay.go.
 * A commit is one move here, since ../checkpoint/protocol.pml covers lost answers.
 *
 * Define NO_MENDED, NO_UNDO_FENCE or NO_ERASE_ONCE to take that part out. The check must then fail.
 */

#define ATTEMPTS 5

/* The store has a row for each visit's load, replays and erasure. Only its latest holder can commit. */
typedef Row { byte holder; bool done }
Row load[ATTEMPTS], replays[ATTEMPTS], erasure[ATTEMPTS];
byte good, mended;  /* How often each record is in the table. */

/* The ledger, which only the latest attempt can save. */
mtype = { fresh, started, completed, erasing };
byte latest, savedVisit;
byte saved = fresh;

inline claim(row) {
	atomic {
		if
		:: row.holder <= me -> row.holder = me; done = row.done
		:: else -> goto superseded
		fi
	}
}

inline fence(row) {
	if
	:: row.holder != me -> goto superseded
	:: else
	fi
}

inline save(stage) {
	atomic {
		if
		:: latest == me -> saved = stage; savedVisit = visit; mine = stage
		:: else -> goto superseded
		fi
	}
}

/* Plan.erase: whichever attempt finds the decision deletes the rows, with the erasure's own row. */
inline erase() {
#ifdef NO_ERASE_ONCE
	d_step { good = 0; mended = 0 };
#else
	claim(erasure[visit]);
	if
	:: !done -> atomic { fence(erasure[visit]); good = 0; mended = 0; erasure[visit].done = true }
	:: else
	fi;
#endif
	visit++;
	save(fresh)
}

proctype attempt(byte me, visit, mine) {
	bool done;

	if
	:: mine == erasing -> erase()
	:: else
	fi;
	if
	:: mine != completed ->  /* Load. */
		save(started);
		claim(load[visit]);
		if
		:: !done -> atomic { fence(load[visit]); good++; load[visit].done = true }
		:: else
		fi;
		save(completed)

	:: mine == completed ->  /* Replay. */
		save(completed);
		claim(replays[visit]);
		if
		:: !done ->
			atomic {
				fence(replays[visit]); mended++;
#ifndef NO_MENDED
				replays[visit].done = true
#endif
			}
		:: else
		fi;
		assert(latest != me || mended == 1)

	:: mine != fresh ->  /* Undo. */
#ifndef NO_UNDO_FENCE
		claim(load[visit]);
		claim(replays[visit]);
#endif
		save(erasing);
		erase()
	fi;
superseded:
	skip
}

active proctype check() {
end:	atomic {
		good > 1 || mended > 1 || saved == completed && good != 1 || saved == fresh && good + mended > 0 ->
		assert(false)  /* No record is repeated, COMPLETED has its record, and an undone instance has none. */
	}
}

init {
	do
	:: atomic { latest < ATTEMPTS -> latest++; run attempt(latest, savedVisit, saved) }
	:: else -> break
	od
}
