"""What GaitRig stores in the .blend file. docs/scripting.md describes it."""
