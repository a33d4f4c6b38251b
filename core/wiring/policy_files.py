from core.adapters.policy_files import LARGEST_FILE, read_blocks, read_text

__all__ = ["LARGEST_FILE", "read_blocks", "read_text"]
