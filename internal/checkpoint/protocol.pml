/*
 * A model of the checkpoint protocol, for the spin model checker. `make proof` checks it.
 *
 * One step loads RECORDS records, a chunk each, into a table and a staged file. It then
 * publishes the file and archives its input. The names are those of claim.go and commit.go.
 *
 * Spin tries every order of the processes' statements. That covers a freeze at any point
 * (the others run meanwhile) and a crash at any point (the process never runs again, while
 * a commit that it has sent may still land).
 *
 * A chunk's rows may be written early, in a transaction that takes the fence only at its turn, while
 * that of the chunk before is open. It does not lock the row till then, so it can outlive a claim.
 *
 * Define NO_FENCE, NO_EARLY_FENCE, NO_RECLAIM or NO_SEAL to take that part out. The check must then fail.
 */

#define ATTEMPTS 3
#define RECORDS 2
#define NOBODY 0

/* How many early transactions an attempt may have open. They would double the search for endless runs. */
#ifdef ENDLESS
#define EARLY 0
#else
#define EARLY 2
#endif

byte lostConnections = 2;  /* How often an attempt may still miss the answer to a commit. */
byte lostLedgers = 0;

mtype = { working, sealed, finished };
mtype:outcome = { inFlight, committed, refused };

typedef Checkpoint {
	byte sequence;
	mtype stage = working;
	byte read;
	byte stagedBy[RECORDS];  /* Which attempt's segment of the file has each record. */
}

/* The store. */
Checkpoint row;
byte holder = NOBODY, holderNumber;
byte table[RECORDS];  /* Which attempt wrote each record. */
Checkpoint sent[ATTEMPTS + 1];
bool unfenced[ATTEMPTS + 1];  /* The transaction that was sent began early, and has not taken the fence. */
mtype:outcome outcome[ATTEMPTS + 1] = refused;

/* The ledger, which numbers the attempts. */
byte latest = NOBODY, latestNumber;

/* The disk. */
typedef Segment { bool has[RECORDS] }
Segment segment[ATTEMPTS + 1];
byte file[RECORDS];  /* Which attempt wrote each record of the published file. */
bool archived;

hidden byte i, j;

inline copy(to, from) {
	to.sequence = from.sequence; to.stage = from.stage; to.read = from.read;
	for (i : 0 .. RECORDS - 1) { to.stagedBy[i] = from.stagedBy[i] }
}

inline forget(c) {
	c.sequence = 0; c.stage = working; c.read = 0;
	for (i : 0 .. RECORDS - 1) { c.stagedBy[i] = NOBODY }
}

/* Held.Fence. */
#ifdef NO_FENCE
#define fence(a) true
#else
#define fence(a) (holder == a && row.sequence + 1 == sent[a].sequence)
#endif

/* The store commits a transaction at a time of its own, even after its sender has gone. */
inline land(a) {
	if
	:: unfenced[a] || fence(a) ->
		if
		:: sent[a].stage == working ->
			assert(table[sent[a].read - 1] == NOBODY);  /* No record is repeated. */
			table[sent[a].read - 1] = a
		:: else
		fi;
		copy(row, sent[a]);
		outcome[a] = committed
	:: else -> outcome[a] = refused
	fi;
	forget(sent[a]); unfenced[a] = false; skip
}

active proctype store() {
end:	do
	:: d_step { outcome[1] == inFlight -> land(1) }
	:: d_step { outcome[2] == inFlight -> land(2) }
	:: d_step { outcome[3] == inFlight -> land(3) }
	od
}

/* Store.Claim, by the rule of Held.Admit. It ends the transactions that were sent and have not landed. */
inline claim() {
	ok = holder == me || holderNumber < number;
	if
	:: ok ->
		holder = me; holderNumber = number;
		for (j : 1 .. ATTEMPTS) {
			if
			:: outcome[j] == inFlight -> outcome[j] = refused; forget(sent[j]); unfenced[j] = false
			:: else
			fi
		}
	:: else
	fi
}

/* Checkpoint.Open: the attempt claims the row and resumes from it. */
inline open() {
	d_step {
		claim();
		if
		:: ok -> copy(mine, row); assert(!archived || row.stage != working)  /* What is left to read is still there. */
		:: else
		fi;
		skip
	}
}

/* EarlyTx.Fence. It fails as Store.Begin would, and otherwise the transaction is like any other. */
inline takeFence() {
#ifdef NO_EARLY_FENCE
	unfenced[me] = true
#else
	ok = holder == me && row.sequence == mine.sequence
#endif
}

/* Checkpoint.commit and reclaim. Afterwards ok says whether next was committed. */
inline commit() {
	d_step {
		next.sequence++; ok = true;
		if
		:: early > 0 -> early--; takeFence()
		:: else
		fi;
		if
		:: ok -> copy(sent[me], next); outcome[me] = inFlight
		:: else -> outcome[me] = refused
		fi
	};
	if
	:: d_step { outcome[me] == committed -> ok = true }
	:: atomic { outcome[me] == refused || lostConnections > 0 ->
			if
			:: outcome[me] != refused -> lostConnections--
			:: else
			fi;
			early = 0  /* Early.EndLater */
		};
#ifdef NO_RECLAIM
		if
		:: holder != me -> goto superseded
		:: else -> ok = false
		fi
#else
		atomic {
			d_step { claim(); skip };
			if
			:: ok -> ok = row.sequence == next.sequence
			:: else -> goto superseded
			fi
		}
#endif
	fi;
	d_step {
		if
		:: ok -> copy(mine, next)
		:: else
		fi;
		forget(next); skip
	}
}

proctype attempt(byte me, number) {
	Checkpoint mine, next;
	bool ok;
	byte early;  /* How many of the next chunks have their rows in open transactions. */

	/* Acquire: only the holder of the ledger may outbid the attempts of a lost one. */
	open();
	if
	:: !ok ->
		atomic {
			if
			:: latest == me -> latestNumber = (holderNumber > latestNumber -> holderNumber : latestNumber) + 1; number = latestNumber
			:: else -> goto superseded
			fi
		};
		open();
		if
		:: !ok -> goto superseded
		:: else
		fi
	:: else
	fi;

	do
	/* BeginEarly looks at the holder, and takes no lock. */
	:: d_step { mine.stage == working && early < EARLY && mine.read + early < RECORDS && holder == me -> early++ }

	:: mine.stage == working && mine.read < RECORDS ->
		d_step { segment[me].has[mine.read] = true; copy(next, mine); next.stagedBy[mine.read] = me; next.read++ };
		commit();
		if
		:: !ok -> segment[me].has[mine.read] = false  /* Rewind */
		:: else
		fi

	:: mine.stage == working && mine.read == RECORDS ->
#ifdef NO_SEAL
		mine.stage = sealed
#else
		d_step { copy(next, mine); next.stage = sealed };
		commit()
#endif

	:: mine.stage == sealed ->
		/* Publish: the segments are joined, unless that was done and they are discarded. */
		d_step {
			for (i : 0 .. RECORDS - 1) {
				assert(segment[mine.stagedBy[i]].has[i] || file[i] == mine.stagedBy[i])  /* No record is lost. */
			};
			skip
		};
		d_step {
			for (i : 0 .. RECORDS - 1) {
				file[i] = mine.stagedBy[i];
				assert(file[i] != NOBODY && file[i] == table[i])  /* The file is whole, and agrees with the table. */
			};
			skip
		};
		archived = true;
		d_step { copy(next, mine); next.stage = finished };
		commit()

	:: mine.stage == finished ->
		/* Discard. */
		d_step {
			for (j : 1 .. ATTEMPTS) { for (i : 0 .. RECORDS - 1) { segment[j].has[i] = false } };
			for (i : 0 .. RECORDS - 1) { assert(table[i] != NOBODY && file[i] == table[i]) };  /* Finished means all there. */
			skip
		};
		goto done
	od;

superseded:
	/* The latest attempt finishes. Only one of a lost ledger can take the row from it, and is then at work in its place. */
	assert(me != latest || lostLedgers > 0 && holder != me);
done:
	skip
}

/* Each attempt starts at any time after the one before, perhaps on a new ledger that counts from 1 again. */
init {
	do
	:: atomic {
			latest < ATTEMPTS ->
			if
			:: latest != NOBODY -> lostLedgers++; latestNumber = 0
			:: true
			fi;
			latest++; latestNumber++;
			run attempt(latest, latestNumber)
		}
	:: else -> break
	od
}
