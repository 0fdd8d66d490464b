"""Makes a worker's child crash, hang or dawdle on a zip that holds a file of that name.

No real file is known to do that to the decoders, so this stands in for the first one that does.
"""

import os
import signal
import sys
import time

if "hdrboard_worker.child" in sys.orig_argv:
    from hdrboard_scoring import archive

    read_directory = archive._read_directory

    def trapped(path):
        entries = read_directory(path)
        names = {entry.filename for entry in entries}
        if "crash" in names:
            os.kill(os.getpid(), signal.SIGSEGV)
        time.sleep(1e6 if "hang" in names else 1 if "dawdle" in names else 0)
        return entries

    archive._read_directory = trapped
