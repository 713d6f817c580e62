package posthorn.openwire;

import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;

/** The broker's own XA resource, except that the broker is killed at one point of the two-phase commit. */
record DyingResource(XAResource real, KillPoint point, Runnable kill) implements XAResource {
    enum KillPoint {
        BEFORE_PREPARE,
        /** The manager never hears the vote. It rolls back, and leaves a prepared branch that is not in its log. */
        AFTER_PREPARE,
        BEFORE_COMMIT,
        /** The manager never hears that the commit was done. */
        AFTER_COMMIT
    }

    @Override
    public int prepare(Xid xid) throws XAException {
        killAt(KillPoint.BEFORE_PREPARE);
        int vote = real.prepare(xid);
        killAndLoseAnswerAt(KillPoint.AFTER_PREPARE);
        return vote;
    }

    @Override
    public void commit(Xid xid, boolean onePhase) throws XAException {
        killAt(KillPoint.BEFORE_COMMIT);
        real.commit(xid, onePhase);
        killAndLoseAnswerAt(KillPoint.AFTER_COMMIT);
    }

    private void killAt(KillPoint reached) {
        if (reached == point) {
            kill.run();
        }
    }

    private void killAndLoseAnswerAt(KillPoint reached) throws XAException {
        if (reached == point) {
            kill.run();
            throw new XAException(XAException.XAER_RMFAIL);
        }
    }

    @Override
    public void start(Xid xid, int flags) throws XAException {
        real.start(xid, flags);
    }

    @Override
    public void end(Xid xid, int flags) throws XAException {
        real.end(xid, flags);
    }

    @Override
    public void rollback(Xid xid) throws XAException {
        real.rollback(xid);
    }

    @Override
    public void forget(Xid xid) throws XAException {
        real.forget(xid);
    }

    @Override
    public Xid[] recover(int flags) throws XAException {
        return real.recover(flags);
    }

    @Override
    public boolean isSameRM(XAResource other) throws XAException {
        return real.isSameRM(other);
    }

    @Override
    public int getTransactionTimeout() throws XAException {
        return real.getTransactionTimeout();
    }

    @Override
    public boolean setTransactionTimeout(int seconds) throws XAException {
        return real.setTransactionTimeout(seconds);
    }
}
